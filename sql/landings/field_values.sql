-- One row per distinct object of further fields, in order, as a map.
select json_transform(properties, '"map(varchar, varchar)"') as field_values
from distinct_properties;
