"""A decision study in the browser: people answer cases, with whatever help their arm gives."""
