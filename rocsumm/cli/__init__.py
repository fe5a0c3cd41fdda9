"""One thin module per command. No other code prints or exits."""
