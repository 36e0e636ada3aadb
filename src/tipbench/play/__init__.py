"""Both games in a browser: the server, its database and its pages."""
