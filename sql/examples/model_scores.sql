-- One row per goal and model: how well has each predicted the next day?
select
    goal,
    model,
    count(auc) as days_judged,
    avg(auc) as mean_auc,
    avg(log_loss) as mean_log_loss
from metrics
group by goal, model
order by goal asc, mean_auc desc;
