package discover

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"remit/internal/source"
	"remit/internal/text/words"
)

// library is a well-known package.
type library struct {
	module, name string
	io           bool // it talks to a database or the network
}

// libraries are by module. In the text, a * marks those that do I/O.
var libraries = sync.OnceValue(func() map[string]*library {
	const table = `
		react=React; next=Next.js; vue=Vue; nuxt=Nuxt; svelte=Svelte; solid-js=Solid; @angular/core=Angular; express=Express;
		fastify=Fastify; koa=Koa; hono=Hono; @nestjs/common=NestJS; electron=Electron; react-native=React Native; rxjs=RxJS;
		effect=Effect; zod=Zod; @reduxjs/toolkit=Redux; jest=Jest; @jest/globals=Jest; vitest=Vitest; mocha=Mocha; chai=Chai;
		@playwright/test=Playwright; *@prisma/client=Prisma; *typeorm=TypeORM; *sequelize=Sequelize; *mongoose=Mongoose;
		*drizzle-orm=Drizzle; *knex=Knex; *pg=node-postgres; *mysql2=MySQL; *ioredis=Redis; *axios=Axios;
		django=Django; rest_framework=Django REST framework; flask=Flask; fastapi=FastAPI; starlette=Starlette; pydantic=Pydantic;
		celery=Celery; click=Click; typer=Typer; pytest=pytest; numpy=NumPy; pandas=pandas; torch=PyTorch; jinja2=Jinja;
		*sqlalchemy=SQLAlchemy; *psycopg2=Psycopg; *psycopg=Psycopg; *pymongo=PyMongo; *redis=Redis; *requests=Requests;
		*httpx=HTTPX; *aiohttp=aiohttp; *boto3=Boto3;
		github.com/gin-gonic/gin=Gin; github.com/labstack/echo=Echo; github.com/go-chi/chi=chi; github.com/gofiber/fiber=Fiber;
		github.com/gorilla/mux=gorilla/mux; github.com/spf13/cobra=Cobra; github.com/stretchr/testify=Testify;
		google.golang.org/grpc=gRPC; k8s.io/client-go=client-go; github.com/modelcontextprotocol/go-sdk=MCP SDK;
		*gorm.io/gorm=GORM; *github.com/jackc/pgx=pgx; *github.com/jmoiron/sqlx=sqlx; *github.com/redis/go-redis=Redis;
		Microsoft.AspNetCore=ASP.NET Core; Microsoft.Maui=.NET MAUI; MediatR=MediatR; AutoMapper=AutoMapper; Serilog=Serilog;
		FluentValidation=FluentValidation; Xunit=xUnit; NUnit=NUnit; Moq=Moq; *Microsoft.EntityFrameworkCore=Entity Framework Core;
		*Dapper=Dapper; *Npgsql=Npgsql;
		tokio=Tokio; serde=Serde; clap=clap; axum=axum; actix_web=Actix Web; rocket=Rocket; tonic=tonic; tauri=Tauri; bevy=Bevy;
		*sqlx=SQLx; *diesel=Diesel; *sea_orm=SeaORM; *rusqlite=rusqlite; *reqwest=reqwest;
		org.springframework=Spring; io.quarkus=Quarkus; io.micronaut=Micronaut; lombok=Lombok; com.fasterxml.jackson=Jackson;
		com.google.common=Guava; org.junit=JUnit; org.testng=TestNG; org.mockito=Mockito; org.assertj=AssertJ;
		*org.hibernate=Hibernate; *jakarta.persistence=JPA; *javax.persistence=JPA; *org.jooq=jOOQ; *okhttp3=OkHttp`
	all := map[string]*library{}
	for entry := range strings.SplitSeq(table, ";") {
		module, name, _ := strings.Cut(strings.TrimSpace(entry), "=")
		module, io := strings.CutPrefix(module, "*")
		all[module] = &library{module, name, io}
	}
	return all
})

// libraryOf returns the well-known package that an edge leads into, or nil.
func libraryOf(e source.Edge) *library {
	for name := e.To; !e.Inside() && name != ""; name = name[:max(0, strings.LastIndexAny(name, "/."))] {
		if lib := libraries()[name]; lib != nil {
			return lib
		}
	}
	return nil
}

// frameworks lists the well-known packages that the code and its tests import,
// the most used first.
func (c *code) frameworks() []Finding {
	users := map[string][]string{}
	for _, f := range slices.Concat(c.files, c.tests) {
		for _, e := range f.Edges {
			if lib := libraryOf(e); lib != nil {
				if files := users[lib.name]; len(files) == 0 || files[len(files)-1] != f.Path {
					users[lib.name] = append(files, f.Path)
				}
			}
		}
	}
	names := slices.Sorted(maps.Keys(users))
	slices.SortStableFunc(names, func(a, b string) int { return len(users[b]) - len(users[a]) })
	found := []Finding{}
	for _, name := range names {
		n := len(users[name])
		found = append(found, Finding{Name: name, Evidence: fmt.Sprintf("imported by %s, such as %s", words.Count(n, "file"), users[name][0]), Confidence: confidence(n, n)})
	}
	return found
}
