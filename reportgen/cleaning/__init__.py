"""What rules do to a batch's rows at the gate: standardise, quarantine, and log."""
