"""A language model of the Llama family, from its tokenizer to a chat."""
