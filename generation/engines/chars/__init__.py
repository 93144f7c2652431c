"""Character networks: the LSTM and seq2seq writers, and the inventor of grape names."""
