"""Runs a class of tests on PostgreSQL too: `class ThingsOnPostgres(Things, OnPostgres)`."""

from cluster import ClusterCase


class OnPostgres(ClusterCase):
    def serve(self, *definitions, arguments=(), **options):
        return super().serve(*definitions, arguments=["--database", self.database, *arguments], **options)
