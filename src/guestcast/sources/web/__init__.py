"""Files from other machines: web addresses and statistics services, SFTP, S3 and mailboxes."""
