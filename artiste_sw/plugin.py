"""What a package needs to add an operator."""
