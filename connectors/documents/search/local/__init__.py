"""Small models that run on this machine, from the extra `local`. Nothing else imports their libraries."""
