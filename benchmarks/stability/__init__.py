"""False discoveries and power, beside IPSS."""
