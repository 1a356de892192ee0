-- Which kind of forge sent a delivery, and so how its payload is read.
ALTER TABLE webhook_deliveries ADD forge text NOT NULL DEFAULT 'github';
