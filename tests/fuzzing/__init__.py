"""Spoilt input for each parser that we wrote. It must be read or refused, and never crash what comes after."""
