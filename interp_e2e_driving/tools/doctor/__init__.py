"""Says what works on this machine. It needs only the standard library, so it runs before setup."""
