"""The backends that ask a chat server which the user has named: OpenAI-style servers, and Ollama.

Start with `backend`. `address` decides which key a server gets, `client` sends the requests, and the two `_chat`
modules write each interface's requests and read its replies.
"""
