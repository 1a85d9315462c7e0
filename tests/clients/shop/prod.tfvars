instance_type = "c6a.xlarge"
