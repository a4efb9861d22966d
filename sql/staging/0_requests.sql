-- One row per request: the record without the events of trackers.
select * from hits
where event is null;
