"""Settings as people write them: in the environment, and in `.env`."""
