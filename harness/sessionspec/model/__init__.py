"""The scripted model: a server on loopback that answers by marker, in four dialects, and records every request.

A request goes from `server` to its codec in `dialects`, and as the ledger's messages to `script` and `answers`.
"""
