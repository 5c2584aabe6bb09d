"""The spec's abstract model: what each session should hold after each operation. It is pure, and imports no more.

Read `messages`, `records`, `operations` and `comparison`, in that order.
"""
