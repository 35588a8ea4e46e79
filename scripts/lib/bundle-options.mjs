// Optional peers that Nest, terminus and debug try to load, and that we do not use.
export const UNUSED_PEERS = [
  '@nestjs/microservices',
  '@nestjs/websockets',
  '@nestjs/axios',
  '@nestjs/mongoose',
  '@nestjs/typeorm',
  '@nestjs/sequelize',
  '@nestjs/swagger',
  '@mikro-orm/core',
  'supports-color',
];

// The ES builds, from which unused code can be left out.
export const ES_BUILD_ALIASES = {
  rxjs: './node_modules/rxjs/dist/esm',
  'class-validator': './node_modules/class-validator/esm2015',
  'class-transformer': './node_modules/class-transformer/esm2015',
};
