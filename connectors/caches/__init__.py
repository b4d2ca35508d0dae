"""What is kept between questions, in memory and on disk."""
