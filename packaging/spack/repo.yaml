repo:
  namespace: rdmax
