"""Which files a run needs, named by the content that makes them."""
