"""The access logs of AWS's application and classic load balancers."""

from pipeline.ingest.formats.log_formats import Preset

_FIELDS = (
    "$time_iso8601 $elb $remote_addr:$remote_port $target $request_time $target_time "
    '$response_time $status $target_status $bytes_received $bytes_sent "$request" '
    '"$http_user_agent"'
)
ALB = Preset("alb", ("$type " + _FIELDS,))
ELB = Preset("elb", (_FIELDS,))
