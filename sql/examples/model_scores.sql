-- One row per model: how well has each predicted the next day?
select
    model,
    count(auc) as days_judged,
    avg(auc) as mean_auc,
    avg(log_loss) as mean_log_loss
from metrics
group by model
order by mean_auc desc;
