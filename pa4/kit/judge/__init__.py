"""Turns the values that code returns into verdicts, faulty lines and the names of mistakes."""
