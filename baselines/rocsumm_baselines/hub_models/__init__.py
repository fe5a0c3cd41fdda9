"""Fine-tuned BART, chat models with LoRA, and models that are only prompted, here or on a server.

None of them is in the SummAE paper or in Khandelwal et al.
"""
