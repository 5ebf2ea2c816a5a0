name: Shop
type: module
description: 'What is particular to the shop.'
package: Custom
core_version_requirement: ^10 || ^11
