"""What every stage runs inside: its declaration, settings, log and safeguards."""
