"""R in Python: its grammar, argument matching, generics, lists, random stream and number format."""
