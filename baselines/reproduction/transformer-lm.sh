#!/bin/bash
# Train the six models of Khandelwal et al.'s Table 1 that have no leaderboard entry, on 1% of
# CNN/DailyMail. Arguments go to `rocsumm sweep`, such as: --output table-1 --shard 1/2
#
# The two with a pre-trained half have the settings of the entry `encoder-decoder-cpu`. The four
# with no pre-training are narrow, so that they have the time for several epochs.
exec rocsumm sweep --budgets 1% --split test-500 \
    copy-transformer encoder-decoder-bidirectional {encoder-decoder,transformer-lm}-scratch \
    encoder-decoder-pretrained-{encoder,decoder} \
    --set={source_tokens=160,cpu_bf16=true,checkpoint_every=100} \
    --set={min_tokens=55,no_repeat=3,decode.batch_size=125} \
    --set={base=,vocabulary=8192,width=256,heads=4,dropout=0} \
    --set={epochs=6,steps=1,learning_rate=1e-3,validate_every=360,valid_articles=64} \
    --set='*-scratch:layers=6' \
    --set='*-pretrained-*:'{base=distilbert/distilgpt2,width=0,heads=0} \
    --set='*-pretrained-*:'{epochs=1,train.batch_size=8,learning_rate=2e-4,warmup_steps=4} \
    "$@"
