"""The bundled gin files. A package, so that they are found once installed too."""
