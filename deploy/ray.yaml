# serve deploy deploy/ray.yaml
# Start Ray on every node with SOMMELIER_WORKER__TOKEN set, and SOMMELIER_HOME on shared storage.
http_options:
  host: 127.0.0.1 # put TLS in front before opening it to the network
  port: 8765
applications:
  - name: sommelier
    import_path: bot.worker.cluster:app
    deployments:
      - name: Worker
        ray_actor_options:
          num_cpus: 1
          num_gpus: 0 # with 1, raise the two numbers of requests below to 128 and 64
        max_ongoing_requests: 16
        autoscaling_config:
          min_replicas: 2
          max_replicas: 8
          target_ongoing_requests: 8
        health_check_period_s: 10
        health_check_timeout_s: 60
