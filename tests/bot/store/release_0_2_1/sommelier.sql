-- Written by release 0.2.1 against the loopback platforms, and killed with requests still queued.
-- MODEL and SLACK_URL stand for a model version and the platform's address.
BEGIN TRANSACTION;
CREATE TABLE activations (
	id INTEGER NOT NULL, 
	corpus TEXT NOT NULL, 
	model TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	reason TEXT NOT NULL, 
	CONSTRAINT pk_activations PRIMARY KEY (id)
);
INSERT INTO "activations" VALUES(1,'wine','MODEL',1799175256.6790662,'house model');
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
CREATE TABLE deeds (
	id INTEGER NOT NULL, 
	created DOUBLE NOT NULL, 
	who TEXT NOT NULL, 
	what TEXT NOT NULL, 
	CONSTRAINT pk_deeds PRIMARY KEY (id)
);
INSERT INTO "deeds" VALUES(1,1799175286.8775399,'anne (slack UADMIN)','agreed to train on Slack votes');
INSERT INTO "deeds" VALUES(2,1799175286.9180114,'anne (slack UADMIN)','started a retrain');
CREATE TABLE facts (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_facts PRIMARY KEY (name)
);
INSERT INTO "facts" VALUES('slack home','T1');
INSERT INTO "facts" VALUES('slack consent','T1');
CREATE TABLE forgotten (
	person TEXT NOT NULL, 
	erased DOUBLE NOT NULL, 
	CONSTRAINT pk_forgotten PRIMARY KEY (person)
);
INSERT INTO "forgotten" VALUES('775ccc4b656d9d1bb2b441207029aef1',1799175278.0419667);
CREATE TABLE house_models (
	model TEXT NOT NULL, 
	CONSTRAINT pk_house_models PRIMARY KEY (model)
);
INSERT INTO "house_models" VALUES('MODEL');
CREATE TABLE reactions (
	request INTEGER NOT NULL, 
	voter TEXT NOT NULL, 
	emoji TEXT NOT NULL, 
	direction SMALLINT NOT NULL, 
	held BOOLEAN NOT NULL, 
	changed DOUBLE NOT NULL, 
	CONSTRAINT pk_reactions PRIMARY KEY (request, voter, emoji), 
	CONSTRAINT fk_reactions_request FOREIGN KEY(request) REFERENCES requests (id) ON DELETE CASCADE
);
INSERT INTO "reactions" VALUES(1,'e8572eb4509f9aa49d3a21de0d32f980','+1',1,1,1799175276.6100831);
INSERT INTO "reactions" VALUES(1,'a7a210d148122fca8ad9198f3ca58be5','+1',1,1,1799175276.6101501);
INSERT INTO "reactions" VALUES(7,'a7a210d148122fca8ad9198f3ca58be5','button',1,1,1799175278.9898021);
INSERT INTO "reactions" VALUES(8,'47ff7aeff5b0a30021103877532ede41','👎',-1,1,1799175279.4377334);
CREATE TABLE "requests" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	platform TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	asker TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	request JSON NOT NULL, 
	model TEXT NOT NULL, 
	state TEXT NOT NULL, 
	address JSON, 
	message TEXT, typist TEXT, 
	CONSTRAINT uq_requests_platform_key UNIQUE (platform, "key"), 
	CONSTRAINT uq_requests_platform_channel_message UNIQUE (platform, channel, message)
);
INSERT INTO "requests" VALUES(1,'slack','100000000000000000','T1','CLIKED','e8572eb4509f9aa49d3a21de0d32f980',1799175260.401392,'{"task": "review", "subject": "Merlot", "family": null, "sentiment": "neutral", "points": 90, "in_stars": false, "origin": null, "author": null, "keywords": [], "opening": "", "longest": null, "engine": "markov", "seed": 292351242}','MODEL','delivered',NULL,'1800000000.000003',NULL);
INSERT INTO "requests" VALUES(2,'slack','100000000000000008','T1','CTYPED','e8572eb4509f9aa49d3a21de0d32f980',1799175276.6591775,'{"task": "review", "subject": "Riesling", "family": null, "sentiment": "positive", "points": null, "in_stars": false, "origin": null, "author": null, "keywords": [], "opening": "My divorce is", "longest": null, "engine": "markov", "seed": 1735120102}','MODEL','delivered',NULL,'1800000000.000011','e8572eb4509f9aa49d3a21de0d32f980');
INSERT INTO "requests" VALUES(3,'slack','100000000000000012','T1','CSCORE','e8572eb4509f9aa49d3a21de0d32f980',1799175276.7955055,'{"task": "score", "subject": null, "family": null, "sentiment": "positive", "points": null, "in_stars": false, "origin": null, "author": null, "keywords": [], "opening": "Thin and sour.", "longest": null, "engine": "gpt2", "seed": 1564185635}','MODEL','delivered',NULL,'1800000000.000015','e8572eb4509f9aa49d3a21de0d32f980');
INSERT INTO "requests" VALUES(4,'slack','100000000000000016','T1','CNAME','e8572eb4509f9aa49d3a21de0d32f980',1799175277.0257058,'{"task": "name", "subject": null, "family": null, "sentiment": "positive", "points": null, "in_stars": false, "origin": null, "author": null, "keywords": [], "opening": "", "longest": null, "engine": "gpt2", "seed": 1128104144}','MODEL','delivered',NULL,'1800000000.000019',NULL);
INSERT INTO "requests" VALUES(5,'slack','100000000000000020','T1','CREMOVED','e8572eb4509f9aa49d3a21de0d32f980',1799175277.5462401,'{"task": "review", "subject": "Merlot", "family": null, "sentiment": "positive", "points": null, "in_stars": false, "origin": null, "author": null, "keywords": [], "opening": "Our merger is", "longest": null, "engine": "markov", "seed": 1161433061}','MODEL','removed',NULL,'1800000000.000023','e8572eb4509f9aa49d3a21de0d32f980');
INSERT INTO "requests" VALUES(6,'slack','100000000000000027','T1','CFORGOTTEN','775ccc4b656d9d1bb2b441207029aef1',1799175277.778579,'{"task": "review", "subject": "Merlot", "family": null, "sentiment": "positive", "points": null, "in_stars": false, "origin": null, "author": null, "keywords": [], "opening": "", "longest": null, "engine": "markov", "seed": 96381800}','MODEL','removed',NULL,'1800000000.000030',NULL);
INSERT INTO "requests" VALUES(7,'slack','100000000000000034','T1','DDIRECT','a7a210d148122fca8ad9198f3ca58be5',1799175278.5622692,'{"task": "review", "subject": "Riesling", "family": null, "sentiment": "positive", "points": null, "in_stars": false, "origin": null, "author": null, "keywords": [], "opening": "", "longest": null, "engine": "markov", "seed": 47962737}','MODEL','delivered',NULL,NULL,NULL);
INSERT INTO "requests" VALUES(8,'discord','100000000000000000','500','1','a761ca4b726953c379a102137457e98e',1799175279.1388483,'{"task": "review", "subject": "Merlot", "family": null, "sentiment": "negative", "points": null, "in_stars": false, "origin": null, "author": null, "keywords": [], "opening": "", "longest": null, "engine": "markov", "seed": 1624004025}','MODEL','delivered',NULL,'100000000000000001',NULL);
INSERT INTO "requests" VALUES(9,'slack','100000000000000041','T1','CFLIGHT','7c057fa5339fab94bf8385689331d51f',1799175290.4342048,'{"task": "review", "subject": "Merlot", "family": null, "sentiment": "positive", "points": null, "in_stars": false, "origin": null, "author": null, "keywords": [], "opening": "", "longest": null, "engine": "markov", "seed": 839919078}','MODEL','queued','{"response_url": "SLACK_URL/respond/100000000000000042", "asker": "da@here", "take": 1}','1800000000.000046',NULL);
INSERT INTO "requests" VALUES(10,'slack','100000000000000041/2','T1','CFLIGHT','7c057fa5339fab94bf8385689331d51f',1799175290.4342125,'{"task": "review", "subject": "Merlot", "family": null, "sentiment": "positive", "points": null, "in_stars": false, "origin": null, "author": null, "keywords": [], "opening": "", "longest": null, "engine": "markov", "seed": 1370044669}','MODEL','queued','{"response_url": "SLACK_URL/respond/100000000000000042", "asker": "da@here", "take": 2}','1800000000.000044',NULL);
INSERT INTO "requests" VALUES(11,'slack','100000000000000041/3','T1','CFLIGHT','7c057fa5339fab94bf8385689331d51f',1799175290.4342165,'{"task": "review", "subject": "Merlot", "family": null, "sentiment": "positive", "points": null, "in_stars": false, "origin": null, "author": null, "keywords": [], "opening": "", "longest": null, "engine": "markov", "seed": 2029212437}','MODEL','queued','{"response_url": "SLACK_URL/respond/100000000000000042", "asker": "da@here", "take": 3}','1800000000.000045',NULL);
INSERT INTO "requests" VALUES(12,'discord','100000000000000002','500','2','a761ca4b726953c379a102137457e98e',1799175290.5952051,'{"task": "review", "subject": "Riesling", "family": null, "sentiment": "positive", "points": null, "in_stars": false, "origin": null, "author": null, "keywords": [], "opening": "", "longest": null, "engine": "markov", "seed": 1239131586}','MODEL','queued','{"application": "900", "token": "secret-100000000000000002", "asker": "user1", "deaf": false, "take": 1}','100000000000000003',NULL);
INSERT INTO "requests" VALUES(13,'discord','100000000000000002/2','500','2','a761ca4b726953c379a102137457e98e',1799175290.5952137,'{"task": "review", "subject": "Riesling", "family": null, "sentiment": "positive", "points": null, "in_stars": false, "origin": null, "author": null, "keywords": [], "opening": "", "longest": null, "engine": "markov", "seed": 670748666}','MODEL','queued','{"application": "900", "token": "secret-100000000000000002", "asker": "user1", "deaf": false, "take": 2}','100000000000000004',NULL);
INSERT INTO "requests" VALUES(14,'discord','100000000000000002/3','500','2','a761ca4b726953c379a102137457e98e',1799175290.5952177,'{"task": "review", "subject": "Riesling", "family": null, "sentiment": "positive", "points": null, "in_stars": false, "origin": null, "author": null, "keywords": [], "opening": "", "longest": null, "engine": "markov", "seed": 733588245}','MODEL','queued','{"application": "900", "token": "secret-100000000000000002", "asker": "user1", "deaf": false, "take": 3}','100000000000000005',NULL);
INSERT INTO "requests" VALUES(15,'slack','100000000000000047','T1','DWAITING','7c057fa5339fab94bf8385689331d51f',1799175290.7079432,'{"task": "review", "subject": "Merlot", "family": null, "sentiment": "positive", "points": null, "in_stars": false, "origin": null, "author": null, "keywords": ["fig"], "opening": "", "longest": null, "engine": "markov", "seed": 201631722}','MODEL','queued','{"response_url": "SLACK_URL/respond/100000000000000048", "asker": "da@here"}',NULL,'7c057fa5339fab94bf8385689331d51f');
CREATE TABLE retrains (
	name TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	platform TEXT NOT NULL, 
	parent TEXT NOT NULL, 
	about TEXT NOT NULL, 
	votes INTEGER NOT NULL, 
	spot JSON, 
	state TEXT NOT NULL, 
	model TEXT, 
	reason TEXT NOT NULL, 
	CONSTRAINT pk_retrains PRIMARY KEY (name)
);
INSERT INTO "retrains" VALUES('aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa',1799175277.88989,'slack','MODEL','Learning from 40 reviews.',30,NULL,'rejected',NULL,'the votes show no pattern');
INSERT INTO "retrains" VALUES('bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb',1799175286.9065614,'slack','MODEL','Learning from 60 reviews.',50,'{"workspace": "T1", "channel": "CRETRAIN", "address": {"take": 2}, "post": {"channel": "CRETRAIN", "message": "1800000000.000040"}}','running',NULL,'');
CREATE TABLE reviews (
	id INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	variety TEXT NOT NULL, 
	sentiment TEXT NOT NULL, 
	points INTEGER NOT NULL, 
	engine TEXT NOT NULL, 
	model TEXT NOT NULL, 
	seed BIGINT NOT NULL, 
	options JSON NOT NULL, 
	tokens INTEGER NOT NULL, 
	steered_tokens INTEGER NOT NULL, 
	seconds DOUBLE NOT NULL, 
	notice TEXT, family TEXT, 
	CONSTRAINT pk_reviews PRIMARY KEY (id), 
	CONSTRAINT fk_reviews_id FOREIGN KEY(id) REFERENCES requests (id) ON DELETE CASCADE
);
INSERT INTO "reviews" VALUES(1,'Rubbery, leathery berry and a layer of tannin. Very rich, with jammy flavors that accompany a licorice and star anise alongside fresh acidity. An oaky, with a note of chocolate.','Merlot','neutral',90,'markov','MODEL',292351242,'{"drafts": 4, "temperature": 0.85, "markov_order": 3, "rows": null, "steering": {"iterations": 1, "step": 16.0, "gamma": 1.0, "kl_scale": 0.1, "fusion": 0.8}, "shortcuts": {"layers": 1, "tokens": 40, "tabulated": true, "word_starts_only": true, "fade": 0.3, "ease": 3.0, "low_precision": true}, "score_in_header": true, "adapter": true}',36,0,0.0196,NULL,'red');
INSERT INTO "reviews" VALUES(2,'My divorce is immense, with a fresh line of acidity and the flavors of honeysuckle, candied fruit, mineral and vanilla are complex, viscous, concentrated minerality, the concentration is right there behind all the richness already flows through this lush, layered and deep but not revealed.','Riesling','positive',95,'markov','MODEL',1735120102,'{"drafts": 4, "temperature": 0.85, "markov_order": 3, "rows": null, "steering": {"iterations": 1, "step": 16.0, "gamma": 1.0, "kl_scale": 0.1, "fusion": 0.8}, "shortcuts": {"layers": 1, "tokens": 40, "tabulated": true, "word_starts_only": true, "fade": 0.3, "ease": 3.0, "low_precision": true}, "score_in_header": true, "adapter": true}',53,0,0.0027,NULL,'white');
INSERT INTO "reviews" VALUES(3,'80.0 points: Acceptable. Against it: thin, sour.','','negative',80,'critic','MODEL',1564185635,'{"drafts": 4, "temperature": 0.85, "markov_order": 3, "rows": null, "steering": {"iterations": 1, "step": 16.0, "gamma": 1.0, "kl_scale": 0.1, "fusion": 0.8}, "shortcuts": {"layers": 1, "tokens": 40, "tabulated": true, "word_starts_only": true, "fade": 0.3, "ease": 3.0, "low_precision": true}, "score_in_header": true, "adapter": true}',7,0,0.0248,NULL,NULL);
INSERT INTO "reviews" VALUES(4,'Frangat','Frangat','positive',95,'names','MODEL',1128104144,'{"drafts": 4, "temperature": 0.85, "markov_order": 3, "rows": null, "steering": {"iterations": 1, "step": 16.0, "gamma": 1.0, "kl_scale": 0.1, "fusion": 0.8}, "shortcuts": {"layers": 1, "tokens": 40, "tabulated": true, "word_starts_only": true, "fade": 0.3, "ease": 3.0, "low_precision": true}, "score_in_header": true, "adapter": true}',7,0,0.0491,NULL,'red');
INSERT INTO "reviews" VALUES(5,'Our merger is fine balance between the powerful palate delivers concentrated black berry, cassis, licorice and eucalyptus. This feels solid and chunky, deep color, shows all the hallmarks of a pungent, earthy minerality envelops blackberry and cherry, crushed raspberry, licorice, graphite, toast, mocha, chocolate, dark minerals and smoke flavors and deeply satisfying tannins.','Merlot','positive',94,'markov','MODEL',1161433061,'{"drafts": 4, "temperature": 0.85, "markov_order": 3, "rows": null, "steering": {"iterations": 1, "step": 16.0, "gamma": 1.0, "kl_scale": 0.1, "fusion": 0.8}, "shortcuts": {"layers": 1, "tokens": 40, "tabulated": true, "word_starts_only": true, "fade": 0.3, "ease": 3.0, "low_precision": true}, "score_in_header": true, "adapter": true}',67,0,0.0218,NULL,'red');
INSERT INTO "reviews" VALUES(7,'A sweet, honeyed layers of white fruit, honey and mineral. The intensity promises further aging while still a very fine balance, but one with tremendous aging potential.','Riesling','positive',96,'markov','MODEL',47962737,'{"drafts": 4, "temperature": 0.85, "markov_order": 3, "rows": null, "steering": {"iterations": 1, "step": 16.0, "gamma": 1.0, "kl_scale": 0.1, "fusion": 0.8}, "shortcuts": {"layers": 1, "tokens": 40, "tabulated": true, "word_starts_only": true, "fade": 0.3, "ease": 3.0, "low_precision": true}, "score_in_header": true, "adapter": true}',32,0,0.0139,NULL,'white');
INSERT INTO "reviews" VALUES(8,'Aromas of carob, plastic and stewed fruit. It''s jumbled and complicated hard to see where it is going. Tastes green and weedy, with red-fruit notes.','Merlot','negative',81,'markov','MODEL',1624004025,'{"drafts": 4, "temperature": 0.85, "markov_order": 3, "rows": null, "steering": {"iterations": 1, "step": 16.0, "gamma": 1.0, "kl_scale": 0.1, "fusion": 0.8}, "shortcuts": {"layers": 1, "tokens": 40, "tabulated": true, "word_starts_only": true, "fade": 0.3, "ease": 3.0, "low_precision": true}, "score_in_header": true, "adapter": true}',30,0,0.0321,NULL,'red');
CREATE TABLE standings (
	id INTEGER NOT NULL, 
	platform TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	model TEXT NOT NULL, 
	engine TEXT NOT NULL, 
	up INTEGER NOT NULL, 
	down INTEGER NOT NULL, 
	rank DOUBLE, 
	CONSTRAINT pk_standings PRIMARY KEY (id), 
	CONSTRAINT fk_standings_id FOREIGN KEY(id) REFERENCES requests (id) ON DELETE CASCADE
);
INSERT INTO "standings" VALUES(1,'slack','T1','CLIKED','MODEL','markov',2,0,0.3423719528896193);
INSERT INTO "standings" VALUES(2,'slack','T1','CTYPED','MODEL','markov',0,0,NULL);
INSERT INTO "standings" VALUES(3,'slack','T1','CSCORE','MODEL','critic',0,0,NULL);
INSERT INTO "standings" VALUES(4,'slack','T1','CNAME','MODEL','names',0,0,NULL);
INSERT INTO "standings" VALUES(5,'slack','T1','CREMOVED','MODEL','markov',0,0,NULL);
INSERT INTO "standings" VALUES(7,'slack','T1','DDIRECT','MODEL','markov',1,0,0.20654329147389294);
INSERT INTO "standings" VALUES(8,'discord','500','1','MODEL','markov',0,1,NULL);
CREATE TABLE tallies (
	platform TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	model TEXT NOT NULL, 
	engine TEXT NOT NULL, 
	reviews INTEGER NOT NULL, 
	up INTEGER NOT NULL, 
	down INTEGER NOT NULL, 
	CONSTRAINT pk_tallies PRIMARY KEY (platform, workspace, model, engine)
);
INSERT INTO "tallies" VALUES('slack','T1','MODEL','markov',4,3,0);
INSERT INTO "tallies" VALUES('slack','T1','MODEL','critic',1,0,0);
INSERT INTO "tallies" VALUES('slack','T1','MODEL','names',1,0,0);
INSERT INTO "tallies" VALUES('discord','500','MODEL','markov',1,0,1);
CREATE INDEX ix_requests_state ON requests (state);
CREATE INDEX ix_requests_asker_created ON requests (asker, created);
CREATE INDEX ix_requests_typist ON requests (typist);
CREATE INDEX ix_requests_platform_created ON requests (platform, created);
CREATE INDEX ix_requests_platform_workspace ON requests (platform, workspace);
CREATE INDEX ix_reactions_voter ON reactions (voter);
CREATE INDEX ix_standings_platform_workspace_channel_rank ON standings (platform, workspace, channel, rank);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('requests',15);
COMMIT;
