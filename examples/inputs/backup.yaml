# Put your own public key here: `age-keygen` makes a pair.
etcd:
  backup:
    recipient: age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p
