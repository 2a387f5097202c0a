"""The transformer's layers and input layouts."""
