"""Works out from a checkout's files how it is set up, built, linted and tested. It runs nothing."""
