"""How well each selector's columns predict rows that it has not seen."""
