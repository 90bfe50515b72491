"""The tutorial's plug-ins: a package such as a user would write."""
