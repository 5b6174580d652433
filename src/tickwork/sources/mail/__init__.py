"""What the mail sources share: reading a mail, the query language, and the IMAP conversation."""
