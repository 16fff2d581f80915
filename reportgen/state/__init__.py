"""What is kept between runs: history, and the gate's receipts."""
