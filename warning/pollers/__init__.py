"""Pollers store what is new or revised. They decide nothing."""
