"""The parts of a result, and its renderings: `blocks` hold numbers, and `text`, `latex` and `page` show them."""
