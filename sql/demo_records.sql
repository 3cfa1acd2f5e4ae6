-- The demo's records office, with generated rows in Spanish. Load it after demo_shop.sql.
-- It has no tenants, so its views read as their owner and the role needs no grant on its tables.

CREATE SCHEMA registro;

CREATE TABLE registro.expedientes (
  id integer PRIMARY KEY,
  numero text NOT NULL UNIQUE,
  asunto text NOT NULL,
  dependencia text NOT NULL,
  estado text NOT NULL CHECK (estado IN ('pendiente', 'en_revisión', 'resuelto', 'archivado')),
  fecha_apertura date NOT NULL,
  documento_solicitante text NOT NULL
);

CREATE TABLE registro.tramites (
  id integer PRIMARY KEY,
  expediente_id integer NOT NULL REFERENCES registro.expedientes,
  tipo text NOT NULL,
  estado text NOT NULL CHECK (estado IN ('pendiente', 'completado')),
  fecha date NOT NULL
);

INSERT INTO registro.expedientes
SELECT n, 'EXP-' || to_char(n, 'FM0000'),
       (ARRAY['Licencia de obra', 'Cambio de domicilio', 'Ayuda al alquiler', 'Reclamación de daños', 'Poda de árboles'])[1 + n % 5],
       (ARRAY['Urbanismo', 'Padrón', 'Servicios Sociales', 'Asesoría Jurídica', 'Medio Ambiente'])[1 + n % 5],
       (ARRAY['pendiente', 'en_revisión', 'resuelto', 'resuelto', 'archivado', 'pendiente', 'resuelto'])[1 + n % 7],
       current_date - 10 - 2 * (140 - n), 'sin-documento-' || n
FROM generate_series(1, 140) n;

INSERT INTO registro.tramites
SELECT row_number() OVER (ORDER BY e.id, paso), e.id, (ARRAY['Recepción', 'Informe técnico', 'Notificación'])[paso],
       CASE WHEN e.estado IN ('pendiente', 'en_revisión') AND paso = 1 + e.id % 3 THEN 'pendiente' ELSE 'completado' END,
       e.fecha_apertura + 3 * (paso - 1)
FROM registro.expedientes e, generate_series(1, 1 + e.id % 3) paso;

CREATE VIEW agent.vw_expedientes_resumen AS
  SELECT e.id, e.numero, e.asunto, e.dependencia, e.estado, e.fecha_apertura,
         (SELECT count(*) FROM registro.tramites t WHERE t.expediente_id = e.id) AS total_tramites
  FROM registro.expedientes e;
CREATE VIEW agent.vw_tramites_estado AS SELECT id, expediente_id, tipo, estado, fecha FROM registro.tramites;

GRANT SELECT ON agent.vw_expedientes_resumen, agent.vw_tramites_estado TO agent_ro;

ANALYZE registro.expedientes, registro.tramites;
