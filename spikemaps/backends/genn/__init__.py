"""GeNN, by way of Brian2GeNN. Only `device` needs the genn extra to be imported."""
