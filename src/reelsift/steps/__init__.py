"""One function a task: typed results in, one typed result out. `lifecycle` calls them."""
