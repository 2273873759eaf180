"""The filter of one hidden state, whose law is kept on a grid."""
