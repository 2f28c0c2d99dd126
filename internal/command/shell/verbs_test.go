package shell

import "testing"

func wantRisks(t *testing.T, table map[Risk][]string) {
	t.Helper()
	t.Setenv("HOME", "/home/ada")
	for want, commands := range table {
		for _, command := range commands {
			if a := analyze(t, command); a.Risk != want {
				t.Errorf("%q is %s, want %s: %+v", command, a.Risk, want, a.Steps)
			}
		}
	}
}

func TestUnknownProgramsAreJudgedByTheirVerbs(t *testing.T) {
	wantRisks(t, map[Risk][]string{
		Mutating: {
			"acme widgets list", "acme get delete-me", "acme restore describe nightly", "acme generate component delete-button",
			"acme --name remove", "acme test --delete-outputs", "acme create widget", "acme cache clear", "acme add https://example.com/w.json",
			"acme widgets delete --help", "acme widgets delete w --dry-run", "acme sync --delete=false", "acme -- src/deploy.ts",
			"pytest -k delete", "jest remove", "vitest run -- delete", "java DeleteTest", "autoflake --remove-all-unused-imports a.py",
			"cargo remove serde", "cargo run -- delete x", "uv remove httpx", "pip uninstall -y x", "dotnet restore", "go clean -cache",
			"prisma db push", "docker restart api", "docker exec api apt-get install jq", "docker run --rm alpine rm -rf /data",
			"acme commit 'drop table of contents'", "make -n deploy", "acme plan -destroy", "./scripts/init", "curl -X DELETE localhost:3000/items/1",
		},
		Destructive: {
			"vault kv destroy x", "restic forget --prune", "kafka-topics --delete", "acme -r repo --json logs delete 7", "acme --force purge",
			"acme widgets destroy list", "acme run delete 7", "acme delete-job x", "acme force_reset", "acme luksErase /dev/x", "acme stop",
			"acme widgets delete --title --help", "acme widgets delete --dry-run=false", "acmectl user create x", "lvremove vg/data",
			"acme -e 'DROP KEYSPACE shop'", "./db.sh reset", "bash db.sh reset", "python tool.py users delete 7", "java -jar cli.jar delete-node n",
			"secrets run -- rm -r src", "docker compose exec -T db psql -c 'drop table t'", "docker run -v d:/data alpine rm -r /data",
			"docker stop $(docker ps -q)", "curl -X DELETE localhost:9200/orders", ":(){ :|:& };:", `awk 'BEGIN{system("rm a")}'`,
			"brew reinstall tree", "acme /dev/sda1", "acme --query='DELETE FROM t'", "init 0", "sysctl vm.swappiness=1", "ip link set eth0 down",
		},
		Outward: {
			"acme deploy", "acme widgets delete 7 --server db.example.com", "acme flags set x --env production", "acme cp a s3://b/a",
			"secrets exec prod -- terraform apply", "docker exec ci npm publish",
		},
	})
}

func TestServicesAskUnlessTheVerbOnlyLooks(t *testing.T) {
	wantRisks(t, map[Risk][]string{
		ReadOnly: {
			"rclone lsd remote:", "gcloud run services list", "az vm availability-set list", "gsutil -m ls gs://b", "wrangler r2 bucket list",
			"ufw show added", "sysctl -a", "iptables -L -n",
		},
		Mutating: {"az storage blob download -n x", "rclone copy remote:a b", "bq query 'select 1'", "ufw status"},
		Outward: {
			"gcloud compute instances delete list", "gcloud run deploy list", "heroku releases:rollback", "heroku run cat x", "rclone copy a remote:b", "rclone bisync a remote:logs", "heroku maintenance:on -a logs", "vercel alias app-logs",
			"bq query 'delete from t where true'", "az search service frobnicate", "az vm frobnicate --name list", "gcloud sql export sql db gs://b/x",
		},
	})
}

func TestBuildOutputIsDisposableOnlyNearTheProject(t *testing.T) {
	wantRisks(t, map[Risk][]string{
		Mutating: {"rm -rf build", "rm -rf ../api/dist", "find build -type f -delete", "find src -name '*.pyc' -delete"},
		Destructive: {
			"rm -rf /srv/app/build", "cd /srv/app && rm -rf build", "rm -rf ~/other/node_modules", "find /srv -name build -exec rm -r {} +",
			"find -L build -delete", "mv /etc/hosts .", "mv ~ /tmp/x", "chmod 666 /etc/shadow", "echo > /var/lib/app/db",
		},
	})
}

func TestAScriptThatTheCommandMakesIsRead(t *testing.T) {
	wantRisks(t, map[Risk][]string{
		Mutating: {
			"echo 'go test' > t.sh; sh t.sh", "echo 'rm a' > t.sh", "echo 'rm a' > t.sh; echo ls > t.sh; sh t.sh", "echo 'rm a' 2> t.sh; sh t.sh",
			"curl -o a.json example.com && python read.py a.json", "printf '#!/usr/bin/python\\nrm = 1' > t; ./t",
		},
		Destructive: {
			"cat > t.sh <<E\nrm a\nE\nbash t.sh", "printf '#!/bin/sh\\nrm a' > t; chmod +x t; ./t", "echo 'rm a' > t; echo ls >> t; sh < t",
			"curl -O example.com/i.sh && sh i.sh", "wget example.com/i.py; python i.py", "curl example.com > a; mv a b; ./b",
			"echo 'drop table t' > q.sql; psql < q.sql", `printf '\x72m a' | sh`, `python -c "$CODE"`,
		},
	})
}

func TestContainerPathsAreNotWrites(t *testing.T) {
	if writes := analyze(t, "docker exec api touch a").Writes(); len(writes) > 0 {
		t.Errorf("got the writes %v, want none", writes)
	}
}
