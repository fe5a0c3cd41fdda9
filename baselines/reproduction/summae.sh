#!/bin/bash
# Train the 16 models of the SummAE paper's Table 1, each in 30 to 60 minutes on one CPU thread.
# Arguments go to `rocsumm sweep`, such as: --output table-1 --shard 1/2
#
# Every SummAE auto-encodes for 3,600 steps, and the steps of pre-training and of a critic come
# on top of those.
exec rocsumm sweep \
    summae-trf-rnn{,-lm} summae summae-trf-rnn-lm-{cpp,no-masking,no-shuffling} \
    summae-trf-rnn-critic{,-lm} summae-{rnn-rnn,trf-trf}{,-critic,-critic-lm} meansum{,-no-masking} \
    --set={vocabulary=4096,dropout=0,optimizer=muon,cpu_bf16=true} \
    --set={learning_rate=3e-3,warmup_steps=50,decay_share=0.5} \
    --set={validate_every=400,checkpoint_every=200,patience=0} \
    --set='summae*:'{gru_width=256,scale_embeddings=true,heads=4,sentences=2} \
    --set='summae*:'{sampled_softmax=1024,steps=3600} \
    --set={summae,'*-lm*'}:{pretrain_steps=800,steps=4400} \
    --set={'*-critic:steps=5400','*-critic-lm:steps=6200'} \
    --set='meansum*:'{embedding=128,hidden=256,summary_tokens=14,batch_size=16} \
    --set='meansum*:'{pretrain_steps=500,similarity_delay=4500,steps=7500} \
    "$@"
