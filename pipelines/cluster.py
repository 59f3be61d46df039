def check_cluster(*a):
    pass
